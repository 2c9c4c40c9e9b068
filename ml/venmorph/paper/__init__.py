"""What a manuscript needs: tables, figures, and reports with a methods paragraph."""
