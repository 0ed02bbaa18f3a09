"""A photo library: indexed once, and then asked for any object's photos."""
