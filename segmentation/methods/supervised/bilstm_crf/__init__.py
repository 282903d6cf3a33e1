"""Supervised surface segmentation with a BiLSTM under a CRF."""
