from _sunfleck_native.errors import DoesNotFit, MatmulTypeError

__all__ = ["DoesNotFit", "MatmulTypeError"]
