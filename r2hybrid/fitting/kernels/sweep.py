"""Least squares on a small Gram matrix, one term at a time."""

from r2hybrid.compiling import helper
from r2hybrid.data.schema import Floats


@helper
def sweep(matrix: Floats, pivot: int, sign: float) -> None:
    """Goodnight's sweep operator: take a term into the regression (sign 1), or out of it again (sign -1).

    Start from the symmetric matrix [[X'X, X'y], [y'X, y'y]]. With the terms S swept in, and R the others:

        matrix[S, S] = -inverse(Xs' Xs)
        matrix[S, y] = the coefficients
        matrix[R, R], matrix[R, y] = the same sums for what S leaves unexplained of the terms R and of y
        matrix[y, y] = the squared error

    So taking in a term k would lower the error by matrix[k, y]² / matrix[k, k].
    """
    inverse = 1 / matrix[pivot, pivot]
    for i in range(len(matrix)):
        if i != pivot:
            ratio = matrix[i, pivot] * inverse
            for j in range(len(matrix)):
                matrix[i, j] -= ratio * matrix[pivot, j]
            matrix[i, pivot] = sign * ratio
    for j in range(len(matrix)):
        matrix[pivot, j] *= sign * inverse
    matrix[pivot, pivot] = -inverse
