"""The pages and routes over tables and items, and the jobs that look after tables."""
