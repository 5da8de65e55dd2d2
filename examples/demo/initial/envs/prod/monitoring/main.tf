locals {
  thresholds = {
    cpu  = 80
    disk = 90
  }
}

resource "terraform_data" "alert" {
  for_each = local.thresholds

  input = {
    metric    = each.key
    above_pct = each.value
  }
}
