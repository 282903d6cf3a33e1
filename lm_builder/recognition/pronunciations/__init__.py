"""Pronunciation lexicons, and the pronunciations of morphs that follow from those of words."""
