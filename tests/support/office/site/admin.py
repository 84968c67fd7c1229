from django.contrib import admin

from tests.support.office.site.models import Bill, Customer, Invoice, Line, Order, Receipt

admin.site.register(Bill, fields=["number", "amount", "date", "note", "scan"])
admin.site.register(Customer, search_fields=["name"])
admin.site.register(Receipt, list_display=["number", "amount", "date"], search_fields=["=number"])
admin.site.register(
    Invoice,
    fields=["number", "amount", "date", "customer", "note", "currency", "payment", "reviewed"],
    list_display=["number", "customer", "amount", "date"],
    autocomplete_fields=["customer"],
    radio_fields={"payment": admin.HORIZONTAL},
)


class Lines(admin.TabularInline):
    model, extra = Line, 0


admin.site.register(
    Order,
    list_display=["number", "customer", "date"],
    autocomplete_fields=["customer"],
    inlines=[Lines],
)
