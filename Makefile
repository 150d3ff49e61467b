# test      every module's tests, and e2e beside them
# e2e       the tests against a Kubernetes control plane and PostgreSQL
# e2e-node  the tests on two real kubelets, as root; those that match SCENARIO
# lint      go vet, golangci-lint and the API check
# tools     build the pinned programs that e2e-node and lint use
# image     build the controller's image with ko, and push it to KO_DOCKER_REPO
# manifests render the chart into the files that kubectl apply -k reads
# api       accept the exported API as the new baseline
# bench     the benchmarks that match BENCH
# fuzz      every fuzz target, for FUZZTIME each

BENCH    ?= .
FUZZTIME ?= 10s
SCENARIO ?= .
KO_ARGS  ?= .

APIDIFF_VERSION        := v0.0.0-20261211212107-2c960c75c82f
METRICS_SERVER_VERSION := v0.8.0

LIBRARY       := github.com/podfit/podfit
MODULES       := . $(patsubst %/go.mod,%,$(wildcard examples/*/go.mod))
API_BASELINE  := .ci/api.zip
TOOLS         := $(CURDIR)/.tools
APIDIFF       := $(TOOLS)/apidiff-$(APIDIFF_VERSION)/apidiff

METRICS_SERVER := $(TOOLS)/metrics-server-$(METRICS_SERVER_VERSION)/metrics-server
NODE_BIN       := $(TOOLS)/e2e-node
NODE_PROGRAMS  := etcd kube-apiserver kube-controller-manager kube-scheduler kubelet \
	containerd ctr runc host-local prometheus helm ko ip unshare cc

# The race detector needs a C compiler. Lint loads packages with the same flag
# as the tests, so that the Kubernetes libraries are compiled only once.
RACE     := $(if $(CI)$(filter 1,$(shell go env CGO_ENABLED)),-race)
GO_TEST  := go test $(RACE) -vet=off -timeout 30m
AS_TESTS := GOFLAGS="$(shell go env GOFLAGS) $(RACE)"

# examples/compare replays months of usage, each replay in one goroutine. To watch
# the two estimators for races there takes four times as long, and can find none.
REPLAY_FLAGS := $(patsubst %,-gcflags=%/...=-race=false,$(LIBRARY)/histogram $(LIBRARY)/recommender k8s.io/autoscaler)

# Property tests draw the same cases on every run. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1

# golangci-lint caches findings with their paths. Those of another checkout, since
# removed, would defeat its filter for generated files.
export GOLANGCI_LINT_CACHE := $(TOOLS)/golangci-lint-cache

# Debian keeps PostgreSQL's server off PATH.
export PATH := $(PATH)$(addprefix :,$(lastword $(sort $(wildcard /usr/lib/postgresql/*/bin))))

# go test hides a skip and its reason, so say it here: $(call needs,programs,what to install)
needs = for program in $(1); do command -v $$program >/dev/null || \
	{ echo "SKIP: the tests that need $$program; install $(2)"; break; }; done

.PHONY: test modules e2e e2e-node real-nodes image manifests lint code-check api api-check bench fuzz tools

# The tests on a control plane mostly wait, so they run beside the others.
test:
	@$(MAKE) --no-print-directory --keep-going --jobs 2 modules e2e

modules:
	@test -n "$(RACE)" || echo "SKIP: the race detector; install a C compiler"
	@test -d "$${PODFIT_DATA:-../shared/data}" || echo "SKIP: the tests on recorded traces; set PODFIT_DATA to their folder"
	@$(call needs,prometheus promtool,Prometheus)
	@$(call needs,victoria-metrics,VictoriaMetrics)
	@$(call needs,chromium,Chromium)
	@$(call needs,git,Git)
	@status=0; for module in $(MODULES); do \
		packages=$$(go -C $$module list ./...) || exit; \
		packages=$$(echo "$$packages" | grep -v '/examples/controller/e2e') || continue; \
		case $$module in examples/compare) flags='$(REPLAY_FLAGS)';; *) flags=;; esac; \
		(cd $$module && $(GO_TEST) $$flags $$packages) || status=1; \
	done; exit $$status

e2e:
	@$(call needs,etcd kube-apiserver kube-controller-manager kube-scheduler,etcd and kubernetes-server from conda-forge)
	@$(call needs,kubectl,kubernetes-client from conda-forge)
	@$(call needs,helm,kubernetes-helm from conda-forge)
	@$(call needs,initdb postgres,PostgreSQL)
	@$(call needs,prometheus promtool,Prometheus)
	@cd examples/controller && $(AS_TESTS) $(GO_TEST) -timeout 20m ./e2e/...

e2e-node:
	@skip() { echo "SKIP: the tests on real nodes, which need $$1; see docs/real-nodes.md"; exit 0; }; \
	test "$$(id -u)" = 0 || skip root; \
	for program in $(NODE_PROGRAMS); do command -v $$program >/dev/null || skip $$program; done; \
	$(MAKE) --no-print-directory real-nodes

# The images are those of make image, but on an empty base and compiled as the tests are.
# The scenarios mostly wait, so all run at once.
real-nodes: $(METRICS_SERVER)
	@go build $(RACE) -o $(NODE_BIN)/ ./examples/podfit
	@go -C examples/controller build $(RACE) -o $(NODE_BIN)/ ./e2enode/emptybase
	@$(AS_TESTS) $(call test-image,controller,.)
	@$(call test-image,workload,./e2enode/workload)
	@cd examples/controller && PATH="$(NODE_BIN):$(<D):$$PATH" PODFIT_E2E_IMAGES=$(NODE_BIN) \
		$(GO_TEST) -exec ./contain.sh -count 1 -parallel 100 -timeout 15m -v -run '/($(SCENARIO))' ./e2enode

test-image = KO_DOCKER_REPO=podfit.test/$(1) KO_GO_PATH=$(CURDIR)/examples/controller/e2enode/go-as-tests.sh \
	$(NODE_BIN)/emptybase $(MAKE) --no-print-directory image KO_ARGS='--push=false --sbom=none --tags=e2e --tarball=$(NODE_BIN)/$(1).tar $(2)'

# ko prints the image's name and digest, and nothing else, on standard output.
image:
	@cd examples/controller && ko build --bare --image-user=65532:65532 $(KO_ARGS)

manifests:
	@cd examples/controller && \
	render() { helm template podfit chart --namespace=podfit --show-only=templates/$$1.yaml \
		--set=image=podfit-controller,certManager=true $$3 >$$2; }; \
	for name in rbac deployment webhook certificate; do render $$name config/$$name.yaml || exit; done; \
	render vpa overlays/vpa/rbac.yaml --set=vpaRecommender=podfit

lint: code-check api-check

code-check:
	@status=0; for module in $(MODULES); do \
		echo "lint $$module"; \
		go -C $$module vet $(RACE) ./... || status=1; \
		(cd $$module && $(AS_TESTS) golangci-lint run --config $(CURDIR)/.golangci.yml) || status=1; \
	done; exit $$status

# apidiff exits with 0 whatever it finds.
api-check: $(APIDIFF)
	@test -f $(API_BASELINE) || { echo "$(API_BASELINE) is missing; run make api"; exit 1; }
	@changes=$$($(AS_TESTS) $(APIDIFF) -m -incompatible $(API_BASELINE) $(LIBRARY) 2>&1); status=$$?; \
	changes=$$(echo "$$changes" | grep -v '^Ignoring internal package'); \
	test $$status = 0 -a -z "$$changes" || \
		{ echo "$$changes"; echo "The API does not match $(API_BASELINE); if that is meant, run make api"; exit 1; }

# -trimpath keeps this machine's folders out of the baseline.
api: $(APIDIFF)
	GOFLAGS="$(shell go env GOFLAGS) -trimpath" $(APIDIFF) -m -w $(API_BASELINE) $(LIBRARY)

bench:
	@for module in $(MODULES); do \
		go -C $$module test -p 1 -run '^$$' -bench '$(BENCH)' -benchmem -timeout 1h ./... || exit; \
	done

fuzz:
	@grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z0-9_]*' * | while IFS=': ' read -r file _ target; do \
		echo "$$target in $$file"; \
		go -C "$$(dirname $$file)" test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 50x || exit; \
	done

tools: $(METRICS_SERVER) $(APIDIFF)

$(APIDIFF):
	GOBIN=$(@D) go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

$(METRICS_SERVER):
	GOBIN=$(@D) go install sigs.k8s.io/metrics-server/cmd/metrics-server@$(METRICS_SERVER_VERSION)
