"""An LLM agent that plays the code tasks."""
