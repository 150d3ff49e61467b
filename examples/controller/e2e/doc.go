// Package e2e tests the controller and the shared stores against a real
// Kubernetes control plane and a real PostgreSQL. Run it with make e2e.
package e2e
