"""Neural models as ONNX graphs, in the shapes that sherpa-onnx loads."""
