variable "image" {
  type = string
}

variable "replicas" {
  type = number
}

variable "environment" {
  type    = map(string)
  default = {}
}

resource "random_pet" "host" {}

resource "terraform_data" "deployment" {
  input = {
    image       = var.image
    replicas    = var.replicas
    environment = var.environment
  }
}

output "url" {
  value = "https://${random_pet.host.id}.shop.example"
}
