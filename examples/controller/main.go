// Command controller sizes the pods of the workloads that ask for it: at
// creation through a webhook, and in place through pods/resize. Its code is in
// internal/controller, where the end-to-end tests can reach it.
package main

import "github.com/podfit/podfit/examples/controller/internal/controller"

func main() { controller.Main() }
