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
