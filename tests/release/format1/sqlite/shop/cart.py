def total(items):
    return sum(items)


def tax(amount):
    return amount * 0.25
