def size():
    return 8


def show(pool):
    print(pool)
