PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test quick lint bench faults meddling proof survey landing landing-moments bench-web bench-console

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[dev]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/vibe-racer demo

test: $(INSTALLED)
	$(BIN)/pytest -n auto --maxprocesses 6 --dist worksteal

quick: $(INSTALLED)
	$(BIN)/pytest -n auto -m "not real" tests/unit tests/engine

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.run $(ONLY)

# The operator at work between the kills. With REAL=real, through the installed command.
meddling: $(INSTALLED)
	$(BIN)/python -m benchmarks.meddling $(or $(SEEDS),100) $(or $(FIRST),1) $(REAL)

bench-web: $(INSTALLED)
	$(BIN)/python -m benchmarks.web

bench-console: $(INSTALLED)
	$(BIN)/python -m benchmarks.console

faults: $(INSTALLED)
	$(BIN)/python -m benchmarks.faults $(KILLS)

landing: $(INSTALLED)
	$(BIN)/python -m benchmarks.landing $(KILLS)

landing-moments: $(INSTALLED)
	$(BIN)/python -m benchmarks.landing_moments

proof: $(INSTALLED)
	$(BIN)/python -m benchmarks.proof $(ONLY)

survey: $(INSTALLED)
	$(BIN)/python -m benchmarks.survey "$(REPOS)" $(ONLY)
