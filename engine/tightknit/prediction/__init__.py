"""What fitted models say of unseen pairs: recommendations, and scores on held-out cells."""
