#!/usr/bin/env bash
# Test against PsychoPy, which gets an environment of its own. It needs Xvfb, libGL and libGLU.
set -euo pipefail
cd "$(dirname "$0")/../.."

venv=${1:-.venv/psychopy}
[ -d "$venv" ] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet psychopy psychopy-eyetracker-gazepoint
PSYCHOPY_PYTHON=$(realpath "$venv")/bin/python pytest tests/clients/test_psychopy.py
