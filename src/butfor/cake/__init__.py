"""CaKE-LM: intentions from a language model, and the questions made from them."""
