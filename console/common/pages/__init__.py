"""What every page shares: middleware, template tags and error pages."""
