"""The loop: look, ask the model, record the step, act. It knows no queue and no provider."""
