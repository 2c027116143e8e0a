"""The extension modules under `komorebi` and `sunfleck`, and the Python that both share.

Private: it may change in any release. It imports neither package.
"""
