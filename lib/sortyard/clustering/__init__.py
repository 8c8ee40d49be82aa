"""Clustering stages, the choice of k, keywords, and topics that keep their ids."""
