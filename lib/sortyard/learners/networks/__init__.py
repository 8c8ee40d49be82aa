"""Classifiers in PyTorch. Only the processes that train or score one import it; the driver never does."""
