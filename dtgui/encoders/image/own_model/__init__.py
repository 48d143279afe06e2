"""An ONNX image model that the user brings."""
