def loglike(x: float, y: float) -> float:
    return -0.5 * ((x - 2) ** 2 + (y - 5) ** 2 / 2)
