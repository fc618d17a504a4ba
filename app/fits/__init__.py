"""The small fitted models that turn named signals into decisions and probabilities."""
