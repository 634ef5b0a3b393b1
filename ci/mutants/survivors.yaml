# Mutants that no scenario kills, and why. "equivalent" means that no user could tell one from the reference.
