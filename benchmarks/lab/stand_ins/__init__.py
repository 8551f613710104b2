"""What the lab plays itself: the kubelet, the metrics servers, the exporters and KEDA."""
