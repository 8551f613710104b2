PYTHON ?= python3
BIN := .venv/bin
TREE := .venv/tree
PYTEST := $(PYTHON) start.py test

LAB_JARS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/aepo-lab/jars

.PHONY: run test test-slow test-release lint lint-lab lab tree bench example-site

run:
	$(PYTHON) start.py

test:
	$(PYTEST)

# These tests often wait for a server, so a third worker fills the gaps.
test-slow: .venv/.with-test .venv/.with-slow .venv/.with-lint lab
	$(PYTEST) -m "slow and not release" --durations 10 --numprocesses 3

test-release: .venv/.with-test .venv/.with-release lab .venv/lowest
	$(PYTEST) -m release --durations 10

# The lowest version of each dependency that pyproject.toml allows.
.venv/lowest: pyproject.toml | .venv/.with-release
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $@
	$(BIN)/uv pip install --quiet --python $@ --resolution lowest-direct --editable .

bench: .venv/.with-test .venv/.with-slow
	$(BIN)/python benchmarks/run.py

EXAMPLE_SITE := adapters/example/site.toml
example-site: .venv/.with-run
	$(BIN)/aepo fit example --out $(EXAMPLE_SITE)
	rm -f $(EXAMPLE_SITE).*.bak

lint: .venv/.with-test .venv/.with-sb3 .venv/.with-lint tree
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd $(TREE) && ../bin/mypy --config-file ../../pyproject.toml -p aepo
	cd $(TREE) && PYTHONPATH="$(CURDIR)/.ci" ../bin/lint-imports --no-cache --config ../../pyproject.toml

# Kafka's jars from Maven Central, and Kubernetes from conda-forge.
lab: .venv/.with-run
	$(BIN)/python benchmarks/lab install

lint-lab: .venv/.with-lint lab
	javac -Xlint:all -Werror -proc:none -cp '$(LAB_JARS)/*' -d .venv/classes benchmarks/lab/consumers/*.java
	cd benchmarks && ../$(BIN)/mypy --config-file ../pyproject.toml --cache-dir ../.venv/lab-mypy \
		--implicit-reexport --untyped-calls-exclude confluent_kafka -p lab

# mypy, import-linter and editors can't follow the editable install, so link the layers as installed.
tree:
	rm -rf $(TREE)/aepo && mkdir -p $(TREE)/aepo
	cp -rs $(addprefix "$(CURDIR)"/,domain application adapters entrypoints) $(TREE)/aepo
	mv $(TREE)/aepo/entrypoints/library/* $(TREE)/aepo
	rmdir $(TREE)/aepo/entrypoints/library

.venv/.with-%: pyproject.toml
	$(PYTHON) start.py setup $*
