"""Only `make ros` has rclpy, and it names the file."""

collect_ignore = ["with_rclpy.py"]
