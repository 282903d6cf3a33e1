"""The stages that analyse a word whose stem the grammar lacks."""
