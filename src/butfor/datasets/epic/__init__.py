"""EpicKitchen-AR: triggers of kitchen actions, by a but-for test on an anticipation model."""
