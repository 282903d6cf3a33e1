"""Entropy pruning (Stolcke 1998), made fit for Kneser-Ney models.

Plain entropy pruning harms them (Siivola, Hirsimäki and Virpioja 2007; Chelba, Brants, Neveitt
and Xu 2010). So the n-grams that stay are refitted to expected counts under the whole model,
as Suresh, Roark, Riley and Schogol (2021) fit an automaton to another model.
"""
