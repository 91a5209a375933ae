"""Questions made from captions by CaKE-LM."""
