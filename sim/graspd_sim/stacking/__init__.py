"""Stacking coloured blocks in a bin, as in the CoSTAR Block Stacking Dataset."""
