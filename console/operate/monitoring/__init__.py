"""What operators watch: probes, Prometheus metrics, logs and `ringside doctor`."""
