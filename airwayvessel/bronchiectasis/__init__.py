"""Every bronchus against its artery."""
