"""What only on call needs: its report."""
