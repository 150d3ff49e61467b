// Package e2enode tests the controller on two real kubelets, with the real
// metrics-server and the shipped manifests. Run it with make e2e-node.
package e2enode
