"""What every service is served with: queues, security, metrics, logs and model swaps."""
