from django.core.validators import MaxValueValidator
from django.db import models

from tests.support.office import rows


def _choices(names):
    return [(name, name) for name in names]


class Customer(models.Model):
    name = models.CharField(max_length=60)

    class Meta:
        ordering = ("id",)

    def __str__(self):
        return self.name


class Entry(models.Model):
    number = models.CharField(max_length=20)  # not unique, so that a repeated row shows
    amount = models.DecimalField(
        max_digits=9, decimal_places=2, validators=[MaxValueValidator(rows.LARGEST_AMOUNT)]
    )
    date = models.DateField()
    note = models.CharField(max_length=rows.LONGEST_NOTE)

    class Meta:
        abstract = True

    def __str__(self):
        return self.number


class Receipt(Entry):
    pass


class Bill(Entry):
    note = models.CharField(max_length=rows.LONGEST_NOTE, blank=True)
    scan = models.FileField()


class Invoice(Entry):
    customer = models.ForeignKey(Customer, models.PROTECT)
    currency = models.CharField(max_length=20, choices=_choices(rows.CURRENCIES))
    payment = models.CharField(max_length=20, choices=_choices(rows.PAYMENTS))
    reviewed = models.BooleanField(default=False)


class Order(models.Model):
    number = models.CharField(max_length=20)
    date = models.DateField()
    customer = models.ForeignKey(Customer, models.PROTECT)
    note = models.CharField(max_length=rows.LONGEST_NOTE)
    approved = models.BooleanField(default=False)

    def __str__(self):
        return f"SO-{self.pk}"


class Line(models.Model):
    order = models.ForeignKey(Order, models.CASCADE)
    item = models.CharField(max_length=rows.LONGEST_NOTE)
    quantity = models.PositiveIntegerField()
    price = models.DecimalField(
        max_digits=9, decimal_places=2, validators=[MaxValueValidator(rows.LARGEST_AMOUNT)]
    )
