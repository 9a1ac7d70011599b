sponsors: [Human, Agent]
install: python3 -m venv .venv && .venv/bin/pip install -q -e . pytest hypothesis
