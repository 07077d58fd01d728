"""Maximum-entropy backgrounds: what the user already believes."""
