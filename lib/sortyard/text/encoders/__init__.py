"""Pretrained transformers that turn a text into one vector, without PyTorch."""
