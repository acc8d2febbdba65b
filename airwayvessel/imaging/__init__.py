"""A volume with its geometry; reading and writing."""
