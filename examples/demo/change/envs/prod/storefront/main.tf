module "storefront" {
  source   = "../../../modules/service"
  image    = "shop/storefront:2.4.0"
  replicas = 3

  environment = {
    CHECKOUT  = "one-page"
    CURRENCY  = "EUR"
    LOG_LEVEL = "info"
  }
}

output "url" {
  value = module.storefront.url
}
