# Each target sets up what it needs in .venv, and writes only under out/.
PYTHON ?= python3
BIN := .venv/bin
RUN := $(BIN)/gabor-legion
SAMPLES := sample_images
# An editable install has no bytecode, and where Python may not write any, each command would
# compile every module anew.
COMPILE := $(BIN)/python -m compileall -q gabor_legion

.PHONY: help demo test paper brodatz accuracy real benchmark

help:
	@echo "make demo                 segment the samples into out/demo"
	@echo "make test                 run the tests"
	@echo "make paper                redo the paper's two experiments into out/paper"
	@echo "make brodatz BRODATZ=DIR  build mosaics from your plates, segment and score them"
	@echo "make accuracy DATA=DIR    score every set of images and truth in DIR"
	@echo "make real DATA=DIR        score every real set in DIR, beside a threshold and a forest"
	@echo "make benchmark [DATA=DIR] time the product beside its peers; also REAL=DIR and ONLY=ROWS"

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	$(COMPILE)
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

demo: .venv/installed
	$(RUN) segment $(SAMPLES)/images -o out/demo --overwrite
	$(RUN) score out/demo/labels $(SAMPLES)/truth
	$(RUN) segment $(SAMPLES)/images/rock.png -o out/demo-marks --marks $(SAMPLES)/marks --overwrite
	$(RUN) score out/demo-marks/classes/rock.tif $(SAMPLES)/classes/rock.png --match none
	@echo "Open out/demo/report.html, and out/demo-marks/report.html for classes taught by strokes."

test: .venv/installed-dev
	$(COMPILE)
	$(BIN)/pytest

paper: .venv/installed
	$(RUN) segment $(SAMPLES)/images/five-regions.png -c paper -o out/paper/gratings \
		--save default,animation --overwrite
	$(RUN) score out/paper/gratings/labels/five-regions.tif $(SAMPLES)/truth/five-regions.png
	$(RUN) segment $(SAMPLES)/images/natural-pair.png -c paper-natural -o out/paper/natural \
		--save default,animation --overwrite
	$(RUN) score out/paper/natural/labels/natural-pair.tif $(SAMPLES)/truth/natural-pair.png
	@echo "The paper's figures 4 and 5 are in out/paper/gratings/phases and out/paper/natural/phases."

brodatz: .venv/installed
	$(BIN)/python -m benchmarks.brodatz out/brodatz $${BRODATZ:+"$$BRODATZ"}
	$(RUN) segment out/brodatz/images -o out/brodatz/default --overwrite
	$(RUN) score out/brodatz/default/labels out/brodatz/truth
	$(RUN) segment out/brodatz/images/pair.png -c paper-natural -o out/brodatz/paper --overwrite
	$(RUN) score out/brodatz/paper/labels/pair.tif out/brodatz/truth/pair.png

accuracy: .venv/installed-dev
	$(BIN)/python -m benchmarks.accuracy "$${DATA:?name the folder, as in make accuracy DATA=DIR}"

real: .venv/installed-dev
	$(BIN)/python -m benchmarks.real "$${DATA:?name the folder, as in make real DATA=DIR}"

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks.speed $${DATA:+"$$DATA"} $${REAL:+"$$REAL"} $(addprefix --only=,$(ONLY))
