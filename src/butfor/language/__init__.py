"""Language, embedding and image-text models, on this machine or on a server that the user names."""
