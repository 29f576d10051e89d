"""The user's own agent as a victim: `train(env, seed)` learns behind the wrappers, and its policy is judged clean."""
