PYTHON ?= python3
NEWEST_PYTHON ?= python3.14
BIN := .venv/bin

# The version of every package, for any Python and platform. `LOCK=` takes the newest instead.
LOCK ?= constraints.txt
INSTALL := $(BIN)/pip install $(LOCK:%=--constraint %)
INSTALL_PROJECT := $(INSTALL) $(LOCK:%=--build-constraint %) --editable

# A test a core is quicker than every core on one test.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# The trials' footage belongs to others, so it lives outside the repository.
SHARED ?= ../shared

# Floors are on a suite's mean, since a single trial's figure moves with one find more or less.
SUITE_hard  := cameras flavours lamps pets buses table figures
SUITE_world := inhand drinks subjects things snaps
SUITE_lab   := wave orbit rooms clutter lookalikes oneshot
SUITE_ci    := inhand rooms

# What must be reached with default settings. Lowering a floor needs a reason in the commit.
TRIALS := hard world lab bop points review tabletop toys labelling depth 2012 2017
FLOOR_hard     := mean.box_f1=0.87 worst.box_f1=0.78
FLOOR_bop      := lmo.ap=44 lmo.precision=0.94
FLOOR_thorough := lmo.ap=49 lmo.recall=0.55 lmo.precision=0.94
FLOOR_toys     := all.coverage=0.94 all.purity=0.92
FLOOR_world    := mean.box_f1=0.95 worst.box_f1=0.87 mean.false_per_image=0.08 mean.iou=0.88
FLOOR_lab      := mean.box_f1=0.95 worst.box_f1=0.87 mean.false_per_image=0.13
FLOOR_ci       := mean.box_f1=0.92
FLOOR_review   := mean.after=0.91 mean.mended=0.35 worst.gain=-0.02
FLOOR_live     := hold.boxed=0.95 busy.boxed=0.92 enter.seconds=0.4
FLOOR_points   := all.right=0.8 all.wrong_share=0.15
FLOOR_tabletop := all.coverage=0.8 all.purity=0.92 all.objects_found=5 all.identities=10
FLOOR_home     := home.right=1 home.seconds=3 home.false=0 home.cores=0.36 home.megabytes=700
FLOOR_library  := index.speedup=1 index.kilobytes=30 index.seconds=2 ask.speedup=15 ask.kept=0.97 \
	ask.extra=0 again.seconds=1
# VNNI about doubles the speed of our network, and does nothing for the baseline.
HAS_VNNI       := $(shell grep -sqE 'avx(512)?_vnni' /proc/cpuinfo && echo yes)
FLOOR_speed    := video.speedup=$(if $(HAS_VNNI),10,6) video.box_f1=0.95 \
	stills.speedup=$(if $(HAS_VNNI),0.8,0.38) stills.first_answer_s=3

# Servers that .ci/run has installed for the tests.
export PATH := $(PATH):$(CURDIR)/.tools/mediamtx/bin

.PHONY: help demo quick test lowest newest ros home-assistant lint format lock stress trials trial-2012 trial-2017 trial-labelling trial-depth \
	review speed-history \
	bench paper-2012 paper-2017 parts robustness scale scale-photos speed speed-2012 speed-discover speed-page \
	speed-cameras

help:
	@echo "make demo            teach three rendered things and find them: build/demo.jpg"
	@echo "make quick           the tests that are quick and need no PyTorch or speech model"
	@echo "make test            make lint, then every test"
	@echo "make lowest          the tests that lean most on libraries, with the oldest that are allowed"
	@echo "make newest          the wheel, unlocked, on NEWEST_PYTHON: the demo and the source tests"
	@echo "make ros             the ROS node among real ROS 2 nodes; needs micromamba and g++"
	@echo "make home-assistant  the sensors in Home Assistant itself; needs micromamba and mosquitto"
	@echo "make lint            ruff, mypy and the import layers"
	@echo "make format          let ruff fix what it can"
	@echo "make lock            fit constraints.txt to pyproject.toml; UPGRADE=1 takes new releases"
	@echo "make stress          kills, a full disk, sharing, limits and growth: docs/reliability.md"
	@echo "make speed-history   time the history on a million rows"
	@echo
	@echo "These need the trials' footage, in SHARED=$(SHARED):"
	@echo "make trials          score real footage against the floors"
	@echo "make trial-NAME      one of: $(TRIALS); or a folder of SHARED/data"
	@echo "make bench           speed beside the keypoint baseline and bare decoding; memory over an hour"
	@echo "make speed           the wait for every feature through every interface (part of make bench)"
	@echo "make scale           a thousand objects beside ten (part of make bench)"
	@echo "make speed-cameras   eight cameras in one service: CPU, waits and memory; MINUTES=60 for long"
	@echo "make scale-photos    a library of 30,000 photos beside one of 3,000"
	@echo "make speed-page      the boxes that reach the web page, and its wait for a lesson"
	@echo "make review          what a review gains, also with some answers wrong"
	@echo "make robustness      the trials with dimmed, warmed, turned, halved and blurred pictures"
	@echo "make parts           what each part of the default engine is worth"
	@echo "make speed-discover  time and memory of discover, on a clip and on one ten times as long"
	@echo "make speed-2012      time and memory of the 2012 engines"
	@echo "make paper-2012      repeat the 2012 paper's experiments"
	@echo "make paper-2017      repeat the 2017 paper's experiments"

demo: .venv/installed
	$(BIN)/showtell demo --save build/demo.jpg --yes

# The siamese engine's tests, and some doctests, import PyTorch as soon as they are collected.
quick: .venv/installed-test
	$(PYTEST) -m "not slow and not torch" --ignore tests/engines/siamese tests

test: lint
	$(PYTEST)

lowest: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/lowest
	$(BIN)/uv pip install --quiet --python build/lowest --only-binary :all: \
		--resolution lowest-direct --editable ".[ros,supervision]"
	$(BIN)/uv pip install --quiet --python build/lowest httpx2 hypothesis playwright pytest \
		pytest-timeout
	OMP_NUM_THREADS=1 build/lowest/bin/pytest -m "not slow and not torch" tests/sources \
		tests/drawing tests/vision tests/cli/test_usage.py tests/finding/test_result.py \
		tests/models/test_download.py tests/models/test_session.py tests/web/test_api.py

# What a new user gets, which the lock would hide. A deprecation is the next release's failure.
newest: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(NEWEST_PYTHON) build/newest
	$(BIN)/uv build --quiet --wheel --python build/newest --out-dir build/newest/dist
	$(BIN)/uv pip install --quiet --python build/newest --only-binary :all: build/newest/dist/*.whl
	PYTHONWARNINGS=error::DeprecationWarning build/newest/bin/showtell demo --save build/newest/demo.jpg
	$(BIN)/uv pip install --quiet --python build/newest \
		"$$(echo build/newest/dist/*.whl)[ros]" hypothesis pytest pytest-timeout
	OMP_NUM_THREADS=1 build/newest/bin/pytest -W error::DeprecationWarning -W error::UserWarning \
		-W error::pytest.PytestUnhandledThreadExceptionWarning \
		-m "not torch" tests/sources tests/finding/test_drawing_saver.py

# DDS multicasts, so the tests get a network of their own, with only loopback.
ros: build/ros/installed
	AMENT_PREFIX_PATH=$(CURDIR)/build/ros ROS_DOMAIN_ID=77 OMP_NUM_THREADS=1 \
		unshare --map-root-user --net sh -c \
		'ip link set lo up && build/ros/bin/python -m pytest tests/integrations/ros/with_rclpy.py'

# ROS's wheels are for Python 3.12.
build/ros/installed: pyproject.toml testbed/ros-requirements.txt testbed/ros_interfaces.py
	rm -rf build/ros
	micromamba create --yes --quiet --prefix $(CURDIR)/build/ros --channel conda-forge python=3.12 pip
	build/ros/bin/pip install --quiet $(LOCK:%=--constraint %) --editable ".[ros]" \
		hypothesis pytest pytest-timeout --requirement testbed/ros-requirements.txt
	build/ros/bin/python -m testbed.ros_interfaces
	@touch $@

# Home Assistant looks for devices, so it too gets a network of its own.
home-assistant: .venv/installed-test build/home-assistant/installed
	HOME_ASSISTANT_PYTHON=$(CURDIR)/build/home-assistant/bin/python OMP_NUM_THREADS=1 \
		unshare --map-root-user --net sh -c \
		'ip link set lo up && $(BIN)/pytest tests/integrations/home/with_home_assistant.py'

build/home-assistant/installed: testbed/home-assistant-requirements.txt
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D) --channel conda-forge python=3.14 uv
	$(@D)/bin/uv pip install --quiet --python $(@D)/bin/python --requirement $<
	@touch $@

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

lock: | $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --group installers --universal \
		--python-version 3.11 --no-annotate --custom-compile-command "make lock" --quiet \
		--output-file constraints.txt $(if $(UPGRADE),--upgrade)

stress: .venv/installed-test
	$(BIN)/python -m benchmarks.stress

trials: .venv/installed
	@$(MAKE) --no-print-directory --keep-going $(TRIALS:%=trial-%)

trial-2012: WAVE = $(BIN)/python "$(SHARED)/trials/run" "$(SHARED)/data/wave"
trial-2012: .venv/installed
	$(WAVE) --engine cooccurrence --threshold 0 --need same.top1=0.85 same.box_f1=0.35
	$(WAVE) --engine jointboost --threshold 0 --need same.top1=0.88 same.box_f1=0.35
	$(WAVE) --engine cooccurrence --need absent.false_per_image=0.25 same.name_f1=0.6

trial-2017: .venv/installed-dev
	$(BIN)/python "$(SHARED)/trials/run" "$(SHARED)/data/tabletop" --engine siamese \
		--need all.coverage=0.45 all.purity=0.85 all.objects_found=2

trial-hard trial-world trial-lab trial-ci: trial-%: .venv/installed
	$(BIN)/python "$(SHARED)/trials/suite" $(SUITE_$*:%="$(SHARED)/data/%") --need $(FLOOR_$*)

trial-bop: .venv/installed
	$(BIN)/python "$(SHARED)/trials/bop" --need $(FLOOR_bop)
	$(BIN)/python "$(SHARED)/trials/bop" --thorough --need $(FLOOR_thorough)

trial-points: .venv/installed
	$(BIN)/python "$(SHARED)/trials/points" --need $(FLOOR_points)

trial-review: .venv/installed
	$(BIN)/python "$(SHARED)/trials/review" $(SUITE_hard:%="$(SHARED)/data/%") --need $(FLOOR_review)
	$(BIN)/python "$(SHARED)/trials/review" $(patsubst %,"$(SHARED)/data/%",inhand drinks subjects) \
		--need $(filter worst.%,$(FLOOR_review))

trial-depth: .venv/installed
	$(BIN)/python -m benchmarks.depth "$(SHARED)"

review: .venv/installed
	$(BIN)/python -m benchmarks.review "$(SHARED)"

trial-%: .venv/installed
	@test -d "$(SHARED)/data/$*" || { echo "No footage in $(SHARED)/data/$*: see docs/benchmarks.md."; exit 1; }
	$(BIN)/python "$(SHARED)/trials/run" "$(SHARED)/data/$*" $(if $(FLOOR_$*),--need $(FLOOR_$*))

trial-labelling: .venv/installed
	$(BIN)/python -m benchmarks.labelling "$(SHARED)"

bench: scale speed
	$(BIN)/python -m benchmarks.live "$(SHARED)"
	$(BIN)/python "$(SHARED)/trials/live" --need $(FLOOR_live)
	$(BIN)/python "$(SHARED)/trials/speed" --need $(FLOOR_speed)
	$(BIN)/python "$(SHARED)/trials/home" --need $(FLOOR_home)
	$(BIN)/python "$(SHARED)/trials/library" --need $(FLOOR_library)

speed: .venv/installed
	$(BIN)/python -m benchmarks.waits "$(SHARED)"

scale: .venv/installed
	$(BIN)/python -m benchmarks.scale "$(SHARED)" build/scale

scale-photos: .venv/installed
	$(BIN)/python -m benchmarks.photo_library "$(SHARED)" build/photo-library

robustness: .venv/installed
	$(BIN)/python -m benchmarks.robustness "$(SHARED)" --every 5

parts: .venv/installed
	$(BIN)/python -m benchmarks.parts "$(SHARED)"

paper-2012: .venv/installed-dev
	$(BIN)/python -m benchmarks.paper_2012 "$(SHARED)" build/paper-2012

speed-discover: .venv/installed
	$(BIN)/python benchmarks/discovery.py "$(SHARED)/data/tabletop/video.mp4"

paper-2017: .venv/installed-dev
	$(BIN)/python -m benchmarks.paper_2017 "$(SHARED)" build/paper-2017

speed-2012: .venv/installed
	$(BIN)/python -m benchmarks.paper_2012.speed "$(SHARED)"

speed-page: .venv/installed-test
	$(BIN)/python -m benchmarks.web_page "$(SHARED)"

speed-cameras: .venv/installed
	$(BIN)/python -m benchmarks.cameras "$(SHARED)" --minutes $(or $(MINUTES),3)

speed-history: .venv/installed-test
	$(BIN)/python -m benchmarks.history

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Only pip 25.3 and later can hold the build backend to the lock.
.venv/pip-ready: $(LOCK) | $(BIN)/pip
	$(INSTALL) "pip>=25.3"
	@touch $@

$(BIN)/uv: | .venv/pip-ready
	$(INSTALL) uv

.venv/installed: pyproject.toml .venv/pip-ready
	$(INSTALL_PROJECT) .
	@touch $@

.venv/installed-test: pyproject.toml .venv/pip-ready
	$(INSTALL_PROJECT) ".[test]"
	@touch $@ .venv/installed

.venv/installed-dev: pyproject.toml .venv/pip-ready
	$(INSTALL_PROJECT) ".[dev]"
	@touch $@ .venv/installed-test .venv/installed
