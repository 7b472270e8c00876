"""What the user asked for: every option, read from however it was typed or saved."""
